"""Writes a tiny random RoBERTa into this folder, and the scores that transformers gives with it."""

import json
from pathlib import Path

import torch
from transformers import RobertaConfig, RobertaForTokenClassification, RobertaTokenizer

SENTENCES = [["We", "took", "the,", "uh,", "the", "ferry."], ["Zoë's", "7"], ["the"]]

folder = Path(__file__).parent
text = [" " + " ".join(words) for words in SENTENCES]
tokeniser = RobertaTokenizer(add_prefix_space=True).train_new_from_iterator(text, 275)
torch.manual_seed(1)
config = RobertaConfig(
    vocab_size=len(tokeniser),
    hidden_size=16,
    num_hidden_layers=2,
    num_attention_heads=2,
    intermediate_size=32,
    max_position_embeddings=42,
    type_vocab_size=1,
    initializer_range=0.3,
    num_labels=9,
    pad_token_id=tokeniser.pad_token_id,
)
model = RobertaForTokenClassification(config).eval()
model.half().save_pretrained(folder)
tokeniser.save_pretrained(folder)
scores = []
for words in SENTENCES:
    inputs = tokeniser(words, is_split_into_words=True, return_tensors="pt")
    logits = model.float()(**inputs).logits[0]
    for word in range(len(words)):
        scores += [round(x, 5) for x in logits[inputs.word_to_tokens(word).start].tolist()]
(folder / "scores.json").write_text(json.dumps([SENTENCES, scores]) + "\n")
