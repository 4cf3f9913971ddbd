format: 1
title: From scores to classes
