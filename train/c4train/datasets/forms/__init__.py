"""The forms in which people publish positions and games.

A form is a module with two functions of a `GivenFile`: `is_mine`, and `read`, which gives its `Entries`. To add one,
write that module and name it in `reading.FORMS`.
"""
