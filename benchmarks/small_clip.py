"""A CLIP of the real architecture with few, random weights, for when what it sees does not matter."""

from pathlib import Path


def write_small_clip(folder: Path) -> None:
    import torch
    import transformers

    letters = "abcdefghijklmnopqrstuvwxyz"
    tokens = [*letters, *(f"{letter}</w>" for letter in letters), "<|startoftext|>", "<|endoftext|>"]
    shape = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
    text = shape | {"vocab_size": 54, "bos_token_id": 52, "eos_token_id": 53}
    torch.manual_seed(0)
    for part in (
        transformers.CLIPModel(transformers.CLIPConfig(text_config=text, vision_config=shape)),
        transformers.CLIPTokenizer(vocab={token: n for n, token in enumerate(tokens)}, merges=[]),
        transformers.CLIPImageProcessorPil(),
    ):
        part.save_pretrained(folder)
