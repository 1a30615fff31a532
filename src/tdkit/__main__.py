"""`python -m tdkit`."""

from tdkit.cli import main

if __name__ == "__main__":
    main()
