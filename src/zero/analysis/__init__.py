"""KataGo's JSON analysis protocol, which KaTrain and review scripts speak."""
