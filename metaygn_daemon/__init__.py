"""MetaYGN. Its public interface is the command, the HTTP routes and the file formats, not these modules."""

__version__ = "0.2.0"
