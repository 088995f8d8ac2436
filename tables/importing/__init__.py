"""From the files of PsychoPy Builder, jsPsych, Gorilla and other programs to a trial table."""
