"""Finding secrets in text and in file names, so that none is stored. Nothing here touches a file."""
