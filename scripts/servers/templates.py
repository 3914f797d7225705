"""Makes a model's folder around a real chat template whose own tokenizer is not at hand.

It gets one small real vocabulary, with the template's markers added to it.
"""

import json
import re
import shutil
from pathlib import Path

from huggingface_hub import hf_hub_download

VOCABULARY = "HuggingFaceTB/SmolLM2-135M-Instruct"
_MARKER = re.compile(
    r"<[|｜][^<>\s{}'\"]+>|<\w+\|>|</?\w*(?:think|tool_call|_turn|arg_|tool_response)[\w:]*>|</?(?:seed|mm|minimax):\w+>"  # noqa: RUF001
    r"|\[/?[A-Z][A-Z_]{3,}\]|<SPECIAL_\d+>|\[e~\[|\]~!?b[\[\]]"
)
_ENDS = """<|im_end|> <|eot_id|> <|eom_id|> <｜end▁of▁sentence｜> <|END_OF_TURN_TOKEN|> <|return|> <|call|> <turn|>
    <end_of_turn> <|end_of_text|> <|assistant_end|> <|tools_suffix|> <seed:eos> <SPECIAL_12> [e~[ <|observation|>
    <|calls|> <|flush|> <end_of_sentence> </assistant> <sep>""".split()  # noqa: RUF001, SIM905


def model_folder(template: Path, folder: Path) -> Path:
    """A folder as a model with this template would have it, but for the weights."""
    source = template.read_text()
    description = json.loads(Path(hf_hub_download(VOCABULARY, "tokenizer.json")).read_text())
    ids = description["model"]["vocab"]
    for marker in dict.fromkeys(["<s>", "</s>", *_MARKER.findall(source), *(end for end in _ENDS if end in source)]):
        if marker not in ids:
            ids[marker] = len(ids)
            is_special = marker in _ENDS or not re.search("think|tool_call|arg_|tool▁", marker)
            added = {"id": ids[marker], "content": marker, "special": is_special}
            description["added_tokens"].append(description["added_tokens"][0] | added)
    ends = [end for end in _ENDS if end in source] + ["<|user|>"] * ("<|observation|>" in source)
    ends += ["</s>"] * (not ends or "eos_token" in source)
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(template, folder / "chat_template.jinja")
    (folder / "tokenizer.json").write_text(json.dumps(description))
    settings = {"tokenizer_class": "PreTrainedTokenizerFast", "bos_token": "<s>", "eos_token": ends[-1]}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    (folder / "generation_config.json").write_text(json.dumps({"eos_token_id": [ids[end] for end in ends]}))
    return folder
