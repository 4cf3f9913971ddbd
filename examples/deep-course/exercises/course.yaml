format: 1
title: Pieces of deep learning
