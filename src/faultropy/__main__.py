"""``python -m faultropy`` is the ``faultropy`` command."""

from faultropy.cli.app import main

if __name__ == "__main__":
    main()
