"""The pair judge and its adapters."""
