"""Fluent English from open sources, and spoken corrections generated in it."""
