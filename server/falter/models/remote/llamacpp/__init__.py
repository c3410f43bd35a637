"""llama.cpp's llama-server, through its own API."""
