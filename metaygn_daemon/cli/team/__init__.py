"""The commands of `metaygn team`. Each imports what needs the extra only when it runs."""
