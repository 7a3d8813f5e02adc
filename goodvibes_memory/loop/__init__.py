"""The fix loop: recognise an error, count its repeats, and pass on what is known. It sees only `Event`."""
