"""The exam, which measures a judge and the door on labelled cases."""
