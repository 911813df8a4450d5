ORIGIN = "sibling"
