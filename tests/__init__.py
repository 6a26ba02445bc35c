import os

# The hub's client can't connect with a timeout of more than 24 days, which some proxies ask for.
if int(os.environ.get("HF_HUB_ETAG_TIMEOUT", 0)) > 86_400:
    os.environ["HF_HUB_ETAG_TIMEOUT"] = "86400"
