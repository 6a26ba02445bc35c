"""The talk page (docs/web.md)."""
