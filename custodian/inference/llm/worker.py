"""The process that holds a GGUF model: one JSON request a line in, one JSON answer a line out."""

import json
import os
import queue
import resource
import sys
import threading
from typing import Any

_ALL_LAYERS = -1
# Intake and search come first when the processor is short.
_NICENESS = 10


def main(path: str, context: int) -> None:
    # Native code prints as it likes, so the answers get a descriptor of their own.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    # A core dump would be a copy of stored text that no purge reaches.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.nice(_NICENESS)
    requests: queue.SimpleQueue[str] = queue.SimpleQueue()
    threading.Thread(target=_read_until_orphaned, args=[requests], daemon=True).start()

    model, greeting = _load(path, context)
    print(json.dumps(greeting), file=answers, flush=True)
    while True:
        print(json.dumps(_answer(model, json.loads(requests.get()))), file=answers, flush=True)


def _read_until_orphaned(requests: queue.SimpleQueue[str]) -> None:
    """End when the parent does, even in the middle of a reply, so that the model's memory is freed."""
    for line in sys.stdin:
        requests.put(line)
    os._exit(0)


def _load(path: str, context: int) -> tuple[Any, dict[str, Any]]:
    try:
        import llama_cpp
    except (ImportError, OSError, RuntimeError) as error:
        return None, {"error": f"llama-cpp-python does not load ({error}). Install it as docs/llm.md says."}
    try:
        model = llama_cpp.Llama(path, n_ctx=context, n_gpu_layers=_ALL_LAYERS, verbose=False)
    except (ValueError, RuntimeError) as error:
        return None, {"error": f"{error}. Check that it is a whole GGUF file, and that there is memory for it."}
    return model, {"gpu": bool(llama_cpp.llama_supports_gpu_offload())}


def _answer(model: Any, request: dict[str, Any]) -> dict[str, Any]:
    try:
        return {"completion": model.create_chat_completion(**request)}
    except Exception as error:
        if "context window" in str(error):
            return {"too_long": True}
        return {"error": f"{type(error).__name__}: {str(error)[:200]}. Try another model."}


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
