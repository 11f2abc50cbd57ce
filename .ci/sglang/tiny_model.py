"""Writes a tiny Llama config and SmolLM2's real tokenizer (2 MB, one download) to a directory."""
import json
import sys
from pathlib import Path

from huggingface_hub import snapshot_download

model_directory = Path(sys.argv[1])
snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", local_dir=model_directory,
                  allow_patterns=["tokenizer.json", "tokenizer_config.json", "special_tokens_map.json"])
(model_directory / "config.json").write_text(json.dumps({
    "architectures": ["LlamaForCausalLM"], "model_type": "llama", "torch_dtype": "float32",
    "vocab_size": 49152, "bos_token_id": 1, "eos_token_id": 2, "max_position_embeddings": 4096,
    "hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1,
    "num_attention_heads": 1, "num_key_value_heads": 1, "tie_word_embeddings": False,
}, indent=2))
