ORIGIN = "inserted folder"
