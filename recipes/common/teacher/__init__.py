"""Fine-tunes a pretrained text encoder to label disfluencies."""
