"""Which file is which picture. A picture is its pixels, and not its bytes or its name."""
