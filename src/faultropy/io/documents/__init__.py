"""JSON documents of any size: their text, their arrays, and the records in those."""
