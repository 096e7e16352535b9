"""
DQN by hand, in plain PyTorch: the independent check on SB3's and on ours, with which it shares no code.

Read it in this order: ``settings``, ``network``, ``replay``, ``agent``, ``loop``. ``logbook`` only writes files.
"""
