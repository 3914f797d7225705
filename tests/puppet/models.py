"""Folders that stand in for real models: a tokenizer that is trained here, and a family's template."""

import io
import json
import random
from functools import cache

import sentencepiece
from tokenizers import AddedToken, Tokenizer, decoders, models, pre_tokenizers, trainers

from wirelint.puppet import GREETING
from wirelint.specs import families


@cache
def _corpus() -> list[str]:
    pick = random.Random(0).choice
    words = ["".join(pick("bdfgklmnprst") + pick("aeiou") for _ in range(2)) for _ in range(500)]
    return [" ".join([".", *words[at : at + 20], GREETING.parts[0].text]) for at in range(0, 500, 20)] * 5


def bpe_model(folder, family="qwen3", template=None, also="", **settings):
    family = families()[family]
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    tokenizer.train_from_iterator(
        [*_corpus(), also], trainers.BpeTrainer(initial_alphabet=alphabet, show_progress=False)
    )
    tokenizer.add_tokens([AddedToken(marker, normalized=False) for marker in family.markers])
    tokenizer.add_special_tokens(list(family.special))
    folder.mkdir(parents=True, exist_ok=True)
    tokenizer.save(str(folder / "tokenizer.json"))
    ends = [tokenizer.token_to_id(end) for end in family.ends]
    (folder / "generation_config.json").write_text(json.dumps({"eos_token_id": ends}))
    return _with_settings(folder, family, template, settings)


def sentencepiece_model(folder, family="qwen3"):
    family, model = families()[family], io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(_corpus()),
        model_writer=model,
        model_type="bpe",
        vocab_size=1300,
        hard_vocab_limit=False,
        byte_fallback=True,
        control_symbols=list(family.special),
        minloglevel=2,
    )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "tokenizer.model").write_bytes(model.getvalue())
    return _with_settings(folder, family, None, {})


def _with_settings(folder, family, template, settings):
    settings = {"tokenizer_class": "PreTrainedTokenizerFast", "eos_token": family.end} | settings
    settings |= {"bos_token": family.start} if family.start else {}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    (folder / "chat_template.jinja").write_text(family.chat_template if template is None else template)
    return folder
