"""Reading, checking and translating recipes. Imports neither torch nor SB3 until a value needs them."""
