"""`python -m cloud2curve` is `c2c`."""

from cloud2curve.cli import main

if __name__ == "__main__":
    main(prog_name="c2c")
