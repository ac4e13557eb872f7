"""Tables of samples as people save them, in text or in a workbook."""
