"""What a recording says about its own camera, and what is mended on that evidence."""
