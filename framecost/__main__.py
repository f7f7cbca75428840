"""`python -m framecost`."""

from framecost.commands import main

if __name__ == "__main__":
    main()
