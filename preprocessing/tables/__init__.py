"""Read and write users' tables."""

from .reading import read_table as read_table
from .reading import read_table_as_written as read_table_as_written
