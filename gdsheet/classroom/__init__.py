"""Exercises to hand out, a different one for each student, and their marking."""

from gdsheet.classroom.grading import Grades, grade
from gdsheet.classroom.handing_out import Handout, exercise

__all__ = ["Grades", "Handout", "exercise", "grade"]
