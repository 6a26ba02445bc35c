"""Published models, made into `.oido` files."""
