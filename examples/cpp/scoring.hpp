#pragma once

#include <string>
#include <vector>

// The class probabilities of one row, by a model file from either Python or C++.
std::vector<double> score(const std::string& model_file, const std::vector<double>& row);
