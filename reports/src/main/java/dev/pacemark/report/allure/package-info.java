/** Writes test outcomes as Allure results. */
@NullMarked
package dev.pacemark.report.allure;

import org.jspecify.annotations.NullMarked;
