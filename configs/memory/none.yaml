# Keep nothing and replay nothing: plain fine-tuning.
method: none
