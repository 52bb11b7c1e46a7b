"""`pytest --mockrun PATH`. Every pytest run imports this module, so it only adds the options."""
