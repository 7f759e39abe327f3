"""The public face: it checks each call and passes it to a service. It never imports torch."""
