"""Find entries in all the stores that apply, by words, file or error, and put them in lines."""
