"""`python -m c4train` is the `c4` command."""

from c4train.cli import main

if __name__ == "__main__":
    main()
