"""The operations that clients call, and what runs one."""
