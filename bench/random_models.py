"""Copies of the default models with random weights and a tiny vocabulary. Their layers have the real sizes."""

from collections.abc import Sequence
from pathlib import Path

import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors, trainers

MARKERS = {"pad_token": "[PAD]", "unk_token": "[UNK]", "cls_token": "[CLS]", "sep_token": "[SEP]"}
NLI_LABELS = {0: "contradiction", 1: "entailment", 2: "neutral"}


def write_random_models(parent: Path, texts: Sequence[str]) -> dict[str, str]:
    """Write the models, and return the folder of each."""
    torch.manual_seed(0)
    transformers.utils.logging.disable_progress_bar()
    tokenizer = _tokenizer(texts)

    def sizes(width: int, heads: int, depth: int) -> dict[str, int]:
        layers = {"num_attention_heads": heads, "num_hidden_layers": depth, "intermediate_size": 4 * width}
        return {"vocab_size": len(tokenizer), "hidden_size": width, **layers}

    def deberta(width: int) -> transformers.PreTrainedModel:
        config = transformers.DebertaV2Config(
            **sizes(width, width // 64, 12),
            pooler_hidden_size=width,
            id2label=NLI_LABELS,
            relative_attention=True,
            position_buckets=256,
            norm_rel_ebd="layer_norm",
            share_att_key=True,
            pos_att_type=["p2c", "c2p"],
            position_biased_input=False,
        )
        return transformers.DebertaV2ForSequenceClassification(config)

    bert = transformers.BertConfig(**sizes(384, 12, 6), num_labels=1)
    made = {
        "encoder": transformers.BertModel(bert),
        "reranker": transformers.BertForSequenceClassification(bert),
        "small": deberta(384),
        "large": deberta(768),
    }
    for name, model in made.items():
        model.save_pretrained(parent / name)
        tokenizer.save_pretrained(parent / name)
    return {name: str(parent / name) for name in made}


def _tokenizer(texts: Sequence[str]) -> transformers.PreTrainedTokenizerFast:
    words = Tokenizer(models.WordLevel(unk_token="[UNK]"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    words.train_from_iterator(texts, trainers.WordLevelTrainer(special_tokens=list(MARKERS.values())))
    words.post_processor = processors.BertProcessing(*((mark, words.token_to_id(mark)) for mark in ("[SEP]", "[CLS]")))
    return transformers.PreTrainedTokenizerFast(tokenizer_object=words, model_max_length=512, **MARKERS)
