"""mem0's side of bench/speed.py. Runs in mem0's own environment: a job on stdin, its timings on stdout."""

import json
import os
import sys
import tempfile
import time
from importlib.metadata import version
from statistics import median


def open_memory(folder: str, embedder: str, size: int):
    os.environ |= {"MEM0_TELEMETRY": "False", "MEM0_DIR": folder}
    from mem0 import Memory

    store = {"path": f"{folder}/qdrant", "on_disk": True, "embedding_model_dims": size}
    return Memory.from_config(
        {
            "embedder": {"provider": "huggingface", "config": {"model": embedder}},
            "vector_store": {"provider": "qdrant", "config": store},
            # mem0 builds an LLM client at start. With infer=False it is never called.
            "llm": {"provider": "openai", "config": {"api_key": "unused"}},
            "history_db_path": f"{folder}/history.db",
        }
    )


def main() -> None:
    job = json.load(sys.stdin)
    with tempfile.TemporaryDirectory() as folder:
        memory = open_memory(folder, job["embedder"], job["size"])
        memory.add("The warm-up kettle holds two litres.", user_id="warm", infer=False)
        memory.search("kettle", filters={"user_id": "warm"})
        rates = {}
        for name, items in job["add"].items():
            began = time.perf_counter()
            for text, scope in items:
                memory.add(text, user_id=scope, infer=False)
            rates[name] = len(items) / (time.perf_counter() - began)
        times = []
        for question, scope in job["questions"]:
            began = time.perf_counter()
            memory.search(question, top_k=10, filters={"user_id": scope})
            times.append(1000 * (time.perf_counter() - began))
    print(json.dumps({**rates, "search": median(times or [0]), "version": version("mem0ai")}))


if __name__ == "__main__":
    main()
