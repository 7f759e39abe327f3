"""A CLIP for when what it sees does not matter."""

from pathlib import Path


def small_clip(folder: Path) -> Path:
    """Saves CLIP's real architecture with small seeded random weights."""
    import torch
    import transformers

    letters = "abcdefghijklmnopqrstuvwxyz"
    tokens = [*letters, *(f"{letter}</w>" for letter in letters), "<|startoftext|>", "<|endoftext|>"]
    tokenizer = transformers.CLIPTokenizer(vocab={token: n for n, token in enumerate(tokens)}, merges=[])
    shape = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
    text = shape | {
        "vocab_size": len(tokens),
        "bos_token_id": len(tokens) - 2,
        "eos_token_id": len(tokens) - 1,
    }
    torch.manual_seed(0)
    model = transformers.CLIPModel(
        transformers.CLIPConfig(text_config=text, vision_config=shape, projection_dim=16)
    )
    processor = transformers.CLIPImageProcessorPil()
    for part in (model, tokenizer, processor):
        part.save_pretrained(folder)
    return folder
