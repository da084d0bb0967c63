"""One definition per command, from which every interface builds its own form."""
