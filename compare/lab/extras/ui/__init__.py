"""The chat page. Only `page` and `server` need Gradio."""
