"""The worker's start. Nothing else is imported before the streams are claimed."""

from falter.stdio import claim_streams

if __name__ == "__main__":
    requests, replies = claim_streams()
    replies.write(b"\n")  # ends whatever was printed while Python started

    from falter.lsp.worker.serving import serve

    serve(requests, replies)
