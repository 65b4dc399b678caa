"""The playground's views. Each is a class here, and a module of templates/js/views that draws it live."""
