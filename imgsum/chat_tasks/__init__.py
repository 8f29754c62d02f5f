"""The rules that turn kept rows into the questions and answers of tasks/."""
