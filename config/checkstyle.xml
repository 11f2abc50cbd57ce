<?xml version="1.0"?>
<!DOCTYPE module PUBLIC "-//Checkstyle//DTD Checkstyle Configuration 1.3//EN"
    "https://checkstyle.org/dtds/configuration_1_3.dtd">
<!-- Spotless checks formatting. These rules check names, size, coupling and common errors. -->
<module name="Checker">
  <property name="charset" value="UTF-8"/>
  <module name="FileLength">
    <property name="max" value="400"/>
  </module>
  <module name="TreeWalker">
    <module name="AvoidStarImport"/>
    <module name="ClassFanOutComplexity">
      <property name="max" value="32"/>
    </module>
    <module name="ConstantName"/>
    <module name="CyclomaticComplexity">
      <property name="max" value="14"/>
      <property name="switchBlockAsSingleDecisionPoint" value="true"/>
    </module>
    <module name="EmptyCatchBlock"/>
    <module name="EqualsHashCode"/>
    <module name="FallThrough"/>
    <module name="FinalClass"/>
    <module name="InvalidJavadocPosition"/>
    <module name="LocalVariableName"/>
    <module name="MemberName"/>
    <module name="MethodLength">
      <property name="max" value="60"/>
    </module>
    <module name="MethodName"/>
    <module name="ModifierOrder"/>
    <module name="MultipleVariableDeclarations"/>
    <module name="NeedBraces"/>
    <module name="OneTopLevelClass"/>
    <module name="PackageName"/>
    <module name="ParameterName"/>
    <module name="SimplifyBooleanExpression"/>
    <module name="SimplifyBooleanReturn"/>
    <module name="StringLiteralEquality"/>
    <module name="TodoComment">
      <property name="format" value="TODO|FIXME"/>
    </module>
    <module name="TypeName"/>
    <module name="UnusedLocalVariable"/>
    <module name="MissingJavadocType"/>
    <module name="MissingJavadocMethod">
      <property name="id" value="publicApi"/>
      <property name="allowedAnnotations" value="Override, API"/>
    </module>
  </module>
  <!-- DefaultBench implements Bench, so it refers to every public type and every kind of task. -->
  <module name="SuppressionSingleFilter">
    <property name="checks" value="ClassFanOutComplexity"/>
    <property name="files" value="DefaultBench\.java$"/>
  </module>
  <module name="SuppressionSingleFilter">
    <property name="id" value="publicApi"/>
    <property name="files" value="^(?!.*main.java.dev.pacemark.(metric|workload|result|scenario).)"/>
  </module>
</module>
